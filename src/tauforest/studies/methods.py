"""The methods that a study can name. Any other name is one of the config's `own_methods`."""

# Each group has jobs of its own, so that switching a supplement on refits nothing else.
METHOD_GROUPS = {
    "naive": "paper",
    "robinson_w": "paper",
    "robinson": "paper",
    "gao_w": "gao",
    "gao": "gao",
    "robinson_tau_only": "blended",
    "naive_honest": "blended",
    "robinson_w_honest": "blended",
    "robinson_honest": "blended",
    "robinson_tau_only_honest": "blended",
    "naive_two_scores": "scores",
    "naive_all_scores": "scores",
    "robinson_w_two_scores": "scores",
    "robinson_w_all_scores": "scores",
    "robinson_two_scores": "scores",
    "robinson_all_scores": "scores",
    "robinson_w_forest_propensity": "propensity",
    "robinson_forest_propensity": "propensity",
    "calibrated": "calibrated",
}
OWN = "own-"  # with its name, the group of a user's method


def is_own(method: str) -> bool:
    return method not in METHOD_GROUPS


def group_of(method: str) -> str:
    return METHOD_GROUPS.get(method, OWN + method)


#: The groups that use the shared nuisances. `calibrated` and a user's methods fit their own.
WITH_NUISANCES = set(METHOD_GROUPS.values()) - {"calibrated"}
