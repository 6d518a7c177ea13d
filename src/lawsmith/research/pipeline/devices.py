"""The device of a job that may have asked for a GPU."""

from functools import cache

NO_GPU = "This job asked for a GPU and found none that torch can use, so it runs on the CPU."
NO_USE = "This job was given a GPU, but has no torch part to run on it."


@cache
def device_for(gpus: int, uses_torch: bool) -> str:
    if not gpus:
        return "cpu"
    if not uses_torch:
        print(NO_USE, flush=True)
        return "cpu"
    import torch

    from lawsmith.adam.probe import gpu_fault

    if fault := gpu_fault("cuda"):
        print(f"{NO_GPU} Cause: {fault}. docs/cluster.md says how to change torch.", flush=True)
        return "cpu"
    print(f"GPU: {torch.cuda.get_device_name()}", flush=True)
    return "cuda"
