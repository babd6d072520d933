import json
from pathlib import Path

import jaxdoctor


def test_the_version_is_the_panels():
    panel = json.loads((Path(__file__).parents[1] / "labextension/package.json").read_text(encoding="utf-8"))
    assert jaxdoctor.__version__ == panel["version"]
