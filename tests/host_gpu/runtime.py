"""Devices, and the calls of `cupy.cuda.runtime`."""

from tests.host_gpu.state import card, current
from tests.host_gpu.streams import synchronize_device


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        names = {3: "InitializationError", 35: "InsufficientDriver", 100: "NoDevice", 101: "InvalidDevice"}
        super().__init__(f"cudaError{names.get(status, 'Unknown')}")
        self.status = status


class Device:
    def __init__(self, device=None):
        self.id = current.device if device is None else int(device)
        self._outer = []

    def __int__(self):
        return self.id

    def __eq__(self, other):
        return isinstance(other, Device) and other.id == self.id

    def __enter__(self):
        self._outer.append(current.device)
        return self.use()

    def __exit__(self, *_):
        current.device = self._outer.pop()

    def use(self):
        set_device(self.id)
        return self

    def synchronize(self):
        synchronize_device()

    @property
    def attributes(self):
        _check_ordinal(self.id)
        # CuPy's dictionary leaves out the compute capability.
        return {name: value for name, value in card.attributes.items() if not name.startswith("ComputeCapability")}

    @property
    def compute_capability(self):
        return "{}{}".format(*card.capability)

    @property
    def mem_info(self):
        return memory_info()


def _check_ordinal(ordinal):
    if not 0 <= ordinal < count_devices():
        raise CUDARuntimeError(101)


def count_devices():
    if not card.devices:
        raise CUDARuntimeError(100)
    return card.devices


def get_device_id():
    return current.device


def set_device(ordinal):
    _check_ordinal(ordinal)
    current.device = ordinal


def memory_info():
    return max(0, card.memory_limit - card.used_bytes), card.memory_limit


def device_properties(ordinal):
    """CUDA 13 has no clock rate among these; it is an attribute only."""
    attributes = Device(ordinal).attributes
    return {
        "name": card.name.encode(),
        "totalGlobalMem": card.memory_limit,
        "major": card.capability[0],
        "minor": card.capability[1],
        "multiProcessorCount": attributes["MultiProcessorCount"],
        "sharedMemPerBlock": attributes["MaxSharedMemoryPerBlock"],
        "sharedMemPerBlockOptin": attributes["MaxSharedMemoryPerBlockOptin"],
    }


FUNCTIONS = {
    "deviceSynchronize": synchronize_device,
    "driverGetVersion": lambda: 13000,
    "getDevice": get_device_id,
    "getDeviceCount": count_devices,
    "getDeviceProperties": device_properties,
    "memGetInfo": memory_info,
    "runtimeGetVersion": lambda: 13000,
    "setDevice": set_device,
}
