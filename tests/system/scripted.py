"""A coordinator and readers who work over HTTP."""

import random
from concurrent.futures import ThreadPoolExecutor

from evaluation.birads import FORCED_CHOICES

STUDY = "/studies/1/"


def launch_and_read(coordinator, readers):
    """Returns each reader's log, after they have read at the same time and the data are locked."""
    invited = [coordinator.invite(STUDY, f"reader{number}", "reader") for number in range(readers)]
    coordinator.launch(STUDY)
    with ThreadPoolExecutor(readers) as pool:
        logs = list(pool.map(read_everything, invited, range(readers)))
    coordinator.submit(f"{STUDY}actions/lock/")
    return logs


def read_everything(reader, seed):
    """Answer at random, leaning towards the AI. Returns each answer and the probability shown."""
    rng, log = random.Random(seed), []
    reader.join(STUDY)
    worklist = reader.get(f"/api{STUDY}worklist/").json()
    while worklist["state"] == "reading":
        case = worklist["upcoming"][0]
        for image in case["images"]:
            rows, columns = (-(-image[edge] // 4) for edge in ("rows", "columns"))
            assert len(reader.get(image["levels"][2]).content) == 2 * rows * columns
        ai = reader.call(f"{case['url']}open/")["ai"]
        shown = ai and max(breast["score"] for breast in ai["breasts"])
        birads = FORCED_CHOICES[int(7 * (rng.random() + (shown or rng.random())) / 2)]
        worklist = reader.call(
            f"{case['url']}answer/", answer={"birads": birads}, key=f"k{len(log)}"
        )["worklist"]
        log.append((birads, shown))
    return log
