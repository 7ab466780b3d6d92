#!/usr/bin/env python3
"""Does the three installs of the README, in an empty folder: the rename, the patch and the tool.

It does them from what `cargo package` makes of the working tree, and from a git repository of it
that is served on loopback. What the tool has switched has to build in a clone, with no checkout.
The manifest lines and the program are taken from README.md. Any warning is a failure.
"""

import argparse
import os
import re
import shutil
import socketserver
import subprocess
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devtools.cargo import read_toml
from devtools.cli import ROOT, Failure, finish, run, scratch
from devtools.project import Finding, Project, cleanly, passes

SIZE_LIMIT = 600_000

#: Where each package goes, so that the README's paths lead to it.
PLACES = {
    "tokaido": ".",
    "tokaido-compat": "compat/futures-io",
    "tokaido-compat-core": "compat/core",
    "tokaido-macros": "compat/macros",
    "tokaido-migrate": "migrate",
    "tokio": "compat/tokio",
}

OLDER_TOKIO = "1.47.1"
ON_UPSTREAM = '[dependencies]\ntokio = { version = "1", features = ["full"] }\n'
WITH_A_TOKIO_USER = ON_UPSTREAM + 'tokio-stream = "0.1"\n'


def from_readme(language: str, holding: str) -> str:
    """The README's block of code that holds the given text."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    for block in blocks:
        if holding in block:
            return block
    raise Failure(f"README.md has no {language} block with `{holding}` in it")


@dataclass(frozen=True)
class Desk:
    """A user's folder. tokaido is at `url`, or else in the subfolder `tokaido`."""

    folder: Path
    url: str | None = None

    def toml(self, holding: str) -> str:
        block = from_readme("toml", holding)
        return re.sub(r'path = "[^"]*"', f'git = "{self.url}"', block) if self.url else block

    def project(self, name: str, tables: str) -> Project:
        """The README's program, without the line that stands in for the manifest."""
        project = Project(self.folder / name)
        project.write(Path("main.rs"), tables)
        program = from_readme("rust", "#[tokio::main]")
        (project.folder / "main.rs").write_text(re.sub("use tokaido as tokio;.*\n", "", program))
        if not self.url:
            # What one package needs of another would come from the registry.
            lines = [f'{each}.path = "../tokaido/{PLACES[each]}"' for each in ("tokaido", "tokaido-macros")]
            (project.folder / ".cargo").mkdir()
            (project.folder / ".cargo/config.toml").write_text("\n".join(["[patch.crates-io]", *lines]))
        return project


def commit(repository: Path) -> None:
    """Makes a new repository of the working tree."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, repository / name, follow_symlinks=False)
    commit_all(repository, "--force")


def commit_all(folder: Path, *flags: str) -> None:
    author = ["-c", "user.name=install.py", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in [["init"], ["add", "--all", *flags], [*author, "commit", "-m", "Snapshot"]]:
        run("git", *command, cwd=folder)


@contextmanager
def served(repository: Path) -> Iterator[str]:
    """Serves a repository on loopback until the block ends, and gives its URL."""

    class Daemon(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            flags = ["--inetd", "--export-all", "--log-destination=none", f"--base-path={repository.parent}"]
            subprocess.run(["git", "daemon", *flags], stdin=self.request, stdout=self.request)

    with socketserver.TCPServer(("127.0.0.1", 0), Daemon) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"git://127.0.0.1:{server.server_address[1]}/{repository.name}"
        finally:
            server.shutdown()


def package(repository: Path, into: Path) -> None:
    """Packages each crate, looks at what is inside, and unpacks it into its place."""
    # The installs build the packages. The stand-in is never published, but the patch needs it.
    command = "cargo package --workspace --no-verify --allow-dirty --target-dir target".split()
    report = run(*command, cwd=repository).stderr
    for line in report.splitlines():
        if line.startswith("warning") and not re.match("warning: ignoring (test|bench|example)", line):
            raise Finding(f"`cargo package` warned:\n{report}")
    for name, place in PLACES.items():
        (archive,) = repository.glob(f"target/package/{name}-[0-9]*.crate")
        if archive.stat().st_size >= SIZE_LIMIT:
            raise Finding(f"{archive.name} has {archive.stat().st_size:,} bytes")
        with tempfile.TemporaryDirectory() as staging, tarfile.open(archive) as tar:
            tar.extractall(staging, filter="data")
            if name != "tokio":
                inspect(Path(staging, archive.stem), [repository, ROOT])
                print(f"  {archive.name}: {archive.stat().st_size:,} bytes")
            # With the archive's fixed dates, cargo would take an earlier run's build for this one.
            unpacked = Path(staging, archive.stem)
            shutil.copytree(unpacked, into / place, copy_function=shutil.copy, dirs_exist_ok=True)


def inspect(crate: Path, checkouts: list[Path]) -> None:
    manifest = read_toml(crate / "Cargo.toml")["package"]
    keys = ["description", "license", "readme", "keywords", "categories", "rust-version"]
    faults = [f"has no `{key}`" for key in keys if not manifest.get(key)]
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"]:
        if not (crate / licence).is_file() or (crate / licence).read_text() != (ROOT / licence).read_text():
            faults.append(f"lacks {licence}")
    faults += [f"holds {name}/" for name in ["tests", "benches"] if (crate / name).exists()]
    for file in filter(Path.is_file, crate.rglob("*")):
        text = file.read_text(errors="replace")
        if any(re.search(rf"(?<![\w./]){re.escape(str(each))}/", text) for each in checkouts):
            faults.append(f"has an absolute path in {file.relative_to(crate)}")
    if faults:
        raise Finding(f"{crate.name} {', and '.join(faults)}")


def rename(desk: Desk) -> None:
    project = desk.project("renamed", desk.toml('package = "tokaido"'))
    project.cargo("run")
    project.expect_tokio("none")


def patch(desk: Desk) -> None:
    """Patches a project that was locked to an older upstream, and then takes the way back."""
    project = desk.project("patched", WITH_A_TOKIO_USER)
    run("cargo", "generate-lockfile", cwd=project.folder)
    run("cargo", "update", "-p", "tokio", "--precise", OLDER_TOKIO, cwd=project.folder)
    project.expect_tokio("upstream")

    project.write(Path("main.rs"), WITH_A_TOKIO_USER + desk.toml("[patch.crates-io]"))
    (update,) = re.findall("`cargo (update -p [^`]*)`", (ROOT / "README.md").read_text())
    project.cargo(*update.split())
    project.cargo("run")
    project.expect_tokio("the stand-in")

    project.write(Path("main.rs"), WITH_A_TOKIO_USER)
    shutil.rmtree(project.folder / ".cargo", ignore_errors=True)
    project.cargo("update", "--workspace")
    project.expect_tokio("upstream")


def tool(desk: Desk) -> None:
    """Installs the tool, and has it switch a project and switch it back."""
    project = desk.project("applied", ON_UPSTREAM)
    lines = [line.partition("#")[0].split() for line in from_readme("sh", "cargo install").splitlines()]
    install = lines[0]
    commands = {line[1]: line for line in lines if line[0] == "tokaido-migrate"}
    if desk.url:
        install[install.index("--path") :] = ["--git", desk.url, "tokaido-migrate"]
        # Cargo takes a build from git for fresh, even if an earlier run made it of another commit.
        for fingerprint in scratch().glob("projects/debug/.fingerprint/tokaido-migrate-*"):
            shutil.rmtree(fingerprint)
    root = desk.folder / "installed"
    env = {"PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    cwd = project.folder if desk.url else desk.folder / "tokaido"
    cleanly(*install, "--debug", "--root", root, cwd=cwd, env=env)
    for name in ["try", "apply"] if desk.url else ["apply"]:
        cleanly(*commands[name], cwd=project.folder, env=env)
    project.expect_tokio("none")
    cleanly("cargo", "tokaido-migrate", "audit", cwd=project.folder, env=env)
    manifest = (project.folder / "Cargo.toml").read_text()
    if (f'git = "{desk.url}", rev = "' if desk.url else 'path = "tokaido-vendored"') not in manifest:
        raise Finding(f"`apply` took tokaido from the wrong place:\n{manifest}")
    if desk.url:
        cleanly("tokaido-migrate", "apply", "--vendor", cwd=project.folder, env=env)
        in_a_clone(project)
    if "Nothing to change" not in cleanly("tokaido-migrate", "apply", cwd=project.folder, env=env):
        raise Finding("a second `apply` changed something")
    cleanly(*commands["revert"], cwd=project.folder, env=env)
    if not (project.folder / "Cargo.toml").read_text().endswith(ON_UPSTREAM):
        raise Finding("`revert` did not restore the manifest")


def in_a_clone(project: Project) -> None:
    """Runs a clone of the project, and makes sure that it takes no package from a folder outside."""
    commit_all(project.folder)
    with tempfile.TemporaryDirectory() as folder:
        clone = Project(Path(folder).resolve() / "clone")
        run("git", "clone", project.folder, clone.folder)
        clone.cargo("run", "--locked")
        places = re.findall(r" \((\S*/\S*)\)", clone.cargo("tree", "--locked"))
        if outside := [each for each in places if not Path(each).is_relative_to(clone.folder)]:
            raise Finding(f"a clone needs {outside[0]}")


def main() -> bool:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary, served(Path(temporary, "repository")) as url:
        folder = Path(temporary).resolve()
        repository = folder / "repository"
        commit(repository)
        desks = {"git": Desk(folder / "git", url)}
        results = [passes("the packages", package, repository, folder / "packages" / "tokaido")]
        if all(results):
            desks["packages"] = Desk(folder / "packages")
        for source, desk in desks.items():
            for install in [rename, patch, tool]:
                results.append(passes(f"the {install.__name__}, from {source}", install, desk))
    return all(results)


if __name__ == "__main__":
    finish(main)
