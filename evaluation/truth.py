"""The words people use for truth, understood by meaning and never by sort order."""

import re

_POSITIVE = {"1", "true", "yes", "y", "positive", "pos", "malignant", "cancer", "diseased"}
_NEGATIVE = {"0", "false", "no", "n", "negative", "neg", "benign", "normal", "healthy"}
_NEGATIVE |= {"nonmalignant", "notmalignant", "noncancer", "nocancer", "benignwithoutcallback"}


def parse(text: str) -> bool:
    word = re.sub(r"[.,]0+$|(?<=\D)[\s_-]+", "", text.casefold())
    if word in _POSITIVE or word in _NEGATIVE:
        return word in _POSITIVE
    raise ValueError("is neither yes nor no: use 1 and 0, or “malignant” and “benign”")
