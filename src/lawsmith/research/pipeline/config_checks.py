"""What every part of the config is checked with."""

import difflib
from collections.abc import Collection, Mapping
from importlib.util import find_spec
from typing import Any

import lawsmith

_THE_WORKFLOWS = {"random_state", "first", "secondary"}


class ConfigError(ValueError):
    pass


def require_known(what: str, name: object, known: Collection[str]) -> None:
    if name not in known:
        by_lower_case = {candidate.lower(): candidate for candidate in known}
        nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0)
        hint = f' The nearest valid one is "{by_lower_case[nearest[0]]}".' if nearest else ""
        raise ConfigError(f'Unknown {what}: "{name}".{hint}')


def require_parameters(estimator: str, parameters: Mapping[str, Any]) -> None:
    if parameters.get("n_jobs") not in (None, 1):
        raise ConfigError("A benchmark's fit has one core, and is timed on it. Leave out n_jobs.")
    for parameter in parameters:  # The estimator is slow to import, so only if there are any.
        known = set(getattr(lawsmith, estimator)().get_params()) - _THE_WORKFLOWS
        require_known(f"parameter of {estimator}", parameter, known)


def require_package(user: str, package: str, extra: str) -> None:
    if find_spec(package) is None:
        raise ConfigError(f"{user} needs {package}: .venv/bin/pip install -e '.[{extra}]'.")
