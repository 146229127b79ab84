"""Building and running images with buildah, which needs no daemon and no registry."""

import json
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_BASE = "localhost/base"
_PYTHON = "/opt/python"


def debian(parent, python):
    """A root file system, made once in `parent`. Its Python is conda-forge's."""
    folder = parent / f"debian-python{python}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        packages = "--include=ca-certificates"
        command = ["debootstrap", "--variant=minbase", packages, "bookworm", partial]
        subprocess.run(command, check=True)
        place = ["--prefix", partial / _PYTHON.lstrip("/"), "--relocate-prefix", _PYTHON]
        source = ["--override-channels", "--channel=conda-forge", f"python={python}", "python-gil"]
        subprocess.run(
            ["micromamba", "create", "-qy", "--always-copy", *place, *source], check=True
        )
        for download in partial.glob("var/cache/apt/archives/*.deb"):
            download.unlink()
        # pip trusts what this machine trusts, which may include a proxy.
        shutil.copyfile(ssl.get_default_verify_paths().cafile, partial / "etc/ssl/host.pem")
        (partial / "etc/pip.conf").write_text("[global]\ncert = /etc/ssl/host.pem\n")
        partial.rename(folder)
    return folder


class Buildah:
    """With its own store of images in `folder`, and `root` as their base."""

    def __init__(self, folder, root):
        stores = ["--root", folder / "root", "--runroot", folder / "run"]
        self.command = ["buildah", "--storage-driver", "vfs", *stores]
        scratch = self("from", "scratch")
        self("add", scratch, root, "/")
        self("config", "--env", f"PATH={_PYTHON}/bin:/usr/sbin:/usr/bin:/sbin:/bin", scratch)
        self("commit", "--rm", scratch, _BASE)

    def __call__(self, *arguments):
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout.strip()

    @contextmanager
    def container(self, dockerfile, context, **arguments):
        """Build a Dockerfile, and make a container of its image."""
        flags = [f"--build-arg={k}={v}" for k, v in (arguments | {"BASE": _BASE}).items()]
        # Only Docker's format keeps a HEALTHCHECK.
        tag = dockerfile.stem
        flags += ["--isolation=chroot", "--format=docker", "--pull-never", f"--tag={tag}"]
        self("build", *flags, "--file", dockerfile, context)
        config = json.loads(self("inspect", "--type=image", tag))["Docker"]["config"]
        name = self("from", "--pull-never", tag)
        try:
            yield Container(self, name, config, Path(self("mount", name)))
        finally:
            self("rm", name)
            self("rmi", tag)


@dataclass
class Container:
    buildah: Buildah
    name: str
    config: dict
    files: Path

    @property
    def default_command(self):
        return self.config["Entrypoint"] + self.config["Cmd"]

    def command(self, arguments, **variables):
        """What runs `arguments` inside, as the image's user and on this machine's network."""
        flags = [f"--env={name}={value}" for name, value in variables.items()]
        run = ["run", "--isolation=chroot", *flags, self.name, "--"]
        return [*self.buildah.command, *run, *arguments]

    def run(self, *arguments, **variables):
        command = self.command(arguments, **variables)
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    def megabytes(self, folder=""):
        total = subprocess.check_output(["du", "-sxb", self.files / folder]).split()[0]
        return round(int(total) / 1e6)
