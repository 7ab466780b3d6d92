"""Where the files of `ServeDir` are: on this disk, or as a container would have them."""

import os
import shutil
from pathlib import Path

from ..cli import Failure

NOBODY = 65534
#: Each runs in the place's folder, in mounts of its own, and leaves the files at `mounted`.
MOUNTS = {
    "overlay": "mount -t overlay none -o lowerdir=files,upperdir=upper,workdir=work mounted",
    "tmpfs": "mount -t tmpfs none mounted; cp files/* mounted",
}


def prepare(place: str, site: Path) -> tuple[list[str], Path]:
    """Gives the words that go before a server's command, and the folder that it is to serve."""
    if not place:
        return [], site
    if os.geteuid() != 0:
        raise Failure(f"the files cannot be put in the place `{place}`: that needs root")
    top = site.with_name(f"site-{place}")
    files = shutil.copytree(site, top / "files", dirs_exist_ok=True)
    if place == "foreign":
        for file in files.iterdir():
            os.chown(file, NOBODY, NOBODY)
        # Without its capabilities, root is a user like any other.
        return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"], files
    for name in ("upper", "work", "mounted"):
        (top / name).mkdir(exist_ok=True)
    script = f'cd "$0"; {MOUNTS[place]}; exec "$@"'
    return ["unshare", "--mount", "sh", "-ec", script, str(top)], top / "mounted"
