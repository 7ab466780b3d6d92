"""The other targets whose tests run on x86-64 Linux, and how each is built and started."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from devtools.cli import DATA, run, scratch
from devtools.suite import FEATURES, WINDOWS
from devtools.systems import choose
from toolchain import Cross, cross, library_source, require, require_file

MINGW = "x86_64-w64-mingw32-gcc"


@dataclass(frozen=True)
class Emulator:
    setup: Cross
    env: dict[str, str]
    features: str = FEATURES
    #: The flags with which cargo selects the tests.
    tests: tuple[str, ...] = ("--tests",)


def configure(target: str, **settings: str) -> dict[str, str]:
    """The variables that give cargo a target's `linker`, `runner` or `rustflags`."""
    prefix = f"CARGO_TARGET_{target.replace('-', '_')}_"
    return {(prefix + name).upper(): value for name, value in settings.items()}


def qemu(target: str, machine: str, triple: str, architecture: str) -> Emulator:
    """`triple` and `architecture` are Debian's names for the target."""
    require(f"qemu-{machine}", "qemu-user")
    require(f"{triple}-gcc", f"gcc-{triple}", f"libc6-dev-{architecture}-cross")
    runner = f"qemu-{machine} -L /usr/{triple}"
    env = configure(target, linker=f"{triple}-gcc", runner=runner)
    # Some tests start their own program again, which the kernel cannot do by itself.
    return Emulator(cross(target), {**env, "TOKAIDO_TEST_RUNNER": runner})


def musl() -> Emulator:
    target = "x86_64-unknown-linux-musl"
    setup = cross(target)
    if not setup.builds_std:
        return Emulator(setup, {})
    # Only rustup's standard library comes with a C library and an unwinder.
    require("musl-gcc", "musl-tools", "g++")
    flags = f"-Clink-self-contained=no -Crelocation-model=static -Lnative={unwinder().parent}"
    flags += " -Lnative=/usr/lib/x86_64-linux-musl"
    return Emulator(setup, configure(target, linker="musl-gcc", rustflags=flags))


def unwinder() -> Path:
    """Builds LLVM's libunwind for musl, from the source that comes with Rust's."""
    library = scratch() / "musl" / "libunwind.a"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        home = library_source().parent / "src" / "llvm-project" / "libunwind"
        names = ["libunwind.cpp", "UnwindLevel1.c", "UnwindLevel1-gcc-ext.c"]
        names += ["UnwindRegistersRestore.S", "UnwindRegistersSave.S"]
        flags = ["-O2", "-w", "-fno-exceptions", "-funwind-tables", f"-I{home / 'include'}"]
        flags += ["-DNDEBUG", "-D_LIBUNWIND_IS_NATIVE_ONLY"]
        for name in names:
            language = ["-fno-rtti"] if name.endswith(".cpp") else []
            run("musl-gcc", "-c", *flags, *language, home / "src" / name, cwd=library.parent)
        run("ar", "rcs", library, *library.parent.glob("*.o"))
    return library


def wasi() -> Emulator:
    [system] = choose(["wasi"])
    require("node", "nodejs")
    setup = cross(system.target, system.crates)
    settings = {"runner": f"node --no-warnings {DATA / 'wasi.mjs'}"}
    if setup.builds_std:
        folder = Path("/usr/lib/wasm32-wasi")
        require_file(folder / "libc.a", "wasi-libc")
        start = f"-Clink-arg={folder / 'crt1-command.o'}"
        settings["rustflags"] = f"-Clink-self-contained=no -Lnative={folder} {start}"
    env = configure(system.target, **settings)
    return Emulator(setup, env, ",".join(system.features), ("--test", "wasm"))


def wine() -> Emulator:
    require(MINGW, "gcc-mingw-w64-x86-64-win32")
    require("wine", "wine", "wine64")
    folder = scratch() / "wine"
    env = {
        **configure(WINDOWS, runner="wine"),
        "WINEPREFIX": str(folder / "prefix"),
        "WINEPATH": str(random_library(folder).parent),
        "WINEDEBUG": "-all",
        # Otherwise Wine offers to download .NET and a browser engine.
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
    }
    run("wine", "wineboot", "--init", env=env)
    return Emulator(cross(WINDOWS), env)


def random_library(folder: Path) -> Path:
    """Builds the library from which Rust's std gets random numbers. Wine 8 lacks it."""
    library = folder / "libraries" / "bcryptprimitives.dll"
    library.parent.mkdir(parents=True, exist_ok=True)
    run(MINGW, "-shared", "-o", library, DATA / "bcryptprimitives.c", "-ladvapi32")
    return library


#: Each installs what it needs when it is called.
EMULATORS: dict[str, Callable[[], Emulator]] = {
    "aarch64": lambda: qemu("aarch64-unknown-linux-gnu", "aarch64", "aarch64-linux-gnu", "arm64"),
    "arm": lambda: qemu("armv7-unknown-linux-gnueabihf", "arm", "arm-linux-gnueabihf", "armhf"),
    "musl": musl,
    "wasi": wasi,
    "windows": wine,
}
