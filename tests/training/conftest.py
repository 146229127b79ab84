import pytest
from PIL import ImageFont


@pytest.fixture(scope="session")
def fonts(tmp_path_factory):
    """A folder with Pillow's own font, so that the machine needs none."""
    folder = tmp_path_factory.mktemp("fonts")
    (folder / "aileron.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    return folder
