"""Hydra's own keys, such as `hydra.run.dir`, as their equivalents here."""

from fnmatch import fnmatchcase

from salexp._util.keys import Settings
from salexp._util.parameters import show
from salexp.errors import InputError
lazy from salexp.composing.grammar import parsed

EQUIVALENTS = {"hydra.run.dir": "out", "hydra.sweep.dir": "out", "hydra.launcher.n_jobs": "jobs"}
SWEEPS = "hydra.sweeper.params."

# Requests for what salexp does anyway, or about logs and files that it does not write.
_GRANTED = (
    "hydra/launcher=joblib",
    "hydra/launcher=basic",
    "hydra/sweeper=basic",
    "hydra/*_logging=*",
    "hydra.mode=*",
    "hydra.job.chdir=false",
    "hydra.job.name=*",
    "hydra.output_subdir=*",
    "hydra.verbose=*",
)
_ADVICE = {
    "hydra?launcher*": "trials run on joblib: set jobs=, or for a cluster backend=dask or shard=",
    "hydra?sweeper*": "any key sweeps as a grid, as in n=50,100, and `salexp samplesize` searches for n",
    "hydra.searchpath": "give each folder with --config-dir",
    "*": "a sweep is one job, which stays in the working folder and writes only under out=",
}


def is_hydra_key(key: str) -> bool:
    return key.startswith(("hydra.", "hydra/"))


def without_hydra_keys(settings: Settings) -> Settings:
    """Each of Hydra's keys translated, dropped if it is granted anyway, or refused with our way to do it."""
    translated = {key: value for key, value in settings.items() if not is_hydra_key(key)}
    for key, value in settings.items():
        if key in EQUIVALENTS:
            translated.setdefault(EQUIVALENTS[key], value)
        elif key.startswith(SWEEPS):
            translated[key.removeprefix(SWEEPS).lstrip("+")] = _swept(key, value)
        elif is_hydra_key(key) and not any(fnmatchcase(f"{key}={show(value)}", own) for own in _GRANTED):
            advice = next(advice for pattern, advice in _ADVICE.items() if fnmatchcase(key, pattern))
            raise InputError(f"{key}={show(value)} does not apply: {advice}")
    return translated


def _swept(key: str, value: object) -> object:
    return parsed(key, value) if isinstance(value, str) else value
