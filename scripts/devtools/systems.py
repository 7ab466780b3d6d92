"""The systems that tokaido is built for, besides the Linux on which the scripts run."""

from collections.abc import Sequence
from dataclasses import dataclass

from .cli import Failure, scratch
from .suite import WINDOWS

_ALL = ("full", "test-util")
_WASM = ("sync", "macros", "io-util", "rt", "time", "test-util")


@dataclass(frozen=True)
class System:
    name: str
    target: str
    #: The features that tokio has there.
    features: tuple[str, ...] = _ALL
    #: The parts of the standard library to build, where rustup does not have the target.
    crates: str = "std"
    #: Whether `.github/workflows/systems.yml` runs the tests there, so that they have to compile.
    is_tested: bool = False


SYSTEMS = [
    System("windows", WINDOWS, is_tested=True),
    System("macos", "aarch64-apple-darwin", is_tested=True),
    System("ios", "aarch64-apple-ios"),
    System("android", "i686-linux-android"),
    System("freebsd", "x86_64-unknown-freebsd", is_tested=True),
    System("netbsd", "x86_64-unknown-netbsd"),
    System("openbsd", "x86_64-unknown-openbsd"),
    System("dragonfly", "x86_64-unknown-dragonfly"),
    System("illumos", "x86_64-unknown-illumos"),
    System("wasm", "wasm32-unknown-unknown", _WASM),
    System("wasi", "wasm32-wasip1", _WASM, "std,panic_abort"),
    System("emscripten", "wasm32-unknown-emscripten", (*_WASM, "fs", "io-std", "net")),
]


def choose(names: Sequence[str]) -> list[System]:
    """The systems with these names, or all if there are none."""
    known = {system.name: system for system in SYSTEMS}
    if unknown := [name for name in names if name not in known]:
        raise Failure(f"no system is named `{unknown[0]}`; there are: {', '.join(known)}")
    return [known[name] for name in names] or SYSTEMS


def shared_build() -> dict[str, str]:
    """Has cargo reuse the standard libraries that the API comparison builds."""
    return {"CARGO_TARGET_DIR": str(scratch() / "api" / "target"), "CARGO_PROFILE_DEV_DEBUG": "0"}
