from readerstudy.studies.protocol.section import Section, setting

_CONSENT = (
    "I agree to read mammograms for this research study. My answers, how I use the reading room "
    "and my experience will be recorded, and published under a pseudonym. I can withdraw at any "
    "time by telling the coordinator."
)


class Room(Section, frozen=True):
    ai_shows: tuple[str, ...] = setting(
        "The assisted arm shows",
        ("label", "score", "heatmap", "marks"),
        "As far as the model gives them.",
        {
            "label": "Label: suspicious or not",
            "score": "Score",
            "heatmap": "Heatmap",
            "marks": "Boxes and contours",
            "similar": "Similar cases, with their diagnoses",
        },
    )
    shows_age: bool = setting("Show the patient’s age", False)
    shows_prior: bool = setting(
        "Show the prior exam", False, "The patient’s latest earlier exam, where there is one."
    )
    shows_timer: bool = setting("Show a timer", False, "Readers who see one may hurry.")
    checks_display: bool = setting("Check the display before each sitting", True)
    idle_seconds: int = setting(
        "Idle after (seconds)",
        120,
        "A read with no input for this long is marked interrupted.",
        ge=10,
        le=3600,
    )
    rushed_seconds: int = setting(
        "Rushed under (seconds)",
        5,
        "Quicker reads are counted on the dashboard and in the report.",
        ge=0,
        le=600,
    )
    reminder_days: int = setting(
        "Remind after (days)",
        7,
        "Where email is set up, readers with cases waiting get a reminder. 0 sends none.",
        ge=0,
        le=90,
    )
    instructions: str = setting("Instructions for readers", "", max_length=5000)
    consent: str = setting(
        "Consent text", _CONSENT, "Readers agree to it first.", min_length=1, max_length=20000
    )
