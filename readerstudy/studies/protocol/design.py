from readerstudy.studies.protocol.section import Section, setting

UNASSISTED, ASSISTED = ARMS = ("unassisted", "assisted")


class Design(Section, frozen=True):
    design: str = setting(
        "Design",
        "crossover",
        choices={
            "crossover": "Crossover: each case with and without AI, in two sessions",
            "sequential": "Sequential: answer unaided, then see the AI and answer again",
            "separate": "Separate cases per arm: each read once, half of them with AI",
            "unassisted": "Unassisted only: readers against the AI alone",
        },
    )
    blocks: int = setting(
        "Split-plot blocks",
        1,
        "With 1, everybody reads every case. With more, readers and cases are dealt into blocks "
        "and each reader reads only their block’s cases.",
        ge=1,
        le=50,
    )
    order: str = setting(
        "Case order",
        "per_reader",
        choices={
            "per_reader": "Shuffled for each reader and session",
            "shared": "One shuffle for all readers",
            "fixed": "Fixed: by dataset, with unassisted cases first",
        },
    )
    arm_order: str = setting(
        "Arms within a session",
        "interleaved",
        "For shuffled sessions that hold both arms.",
        {
            "interleaved": "Interleaved",
            "blocks": "One arm after the other, counterbalanced across readers",
        },
    )
    washout_days: int = setting(
        "Washout (days)",
        28,
        "In a crossover, the least time between a reader’s two reads of a case.",
        ge=0,
        le=365,
    )
    bar_own_site: bool = setting(
        "Bar readers from their own site’s cases", False, "They may remember those patients."
    )

    @property
    def has_ai_arm(self) -> bool:
        return self.design != "unassisted"

    @property
    def is_sequential(self) -> bool:
        return self.design == "sequential"
