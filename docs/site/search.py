"""Lets the search work in a site that is opened from the disk.

A browser starts no worker from a local file, and the theme would fetch a stand-in from another
host. A worker may be started from a script's text, though, so the site gets that text.
"""

import json
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority

STAND_IN = "site/iframe-worker.js"  # the theme adds its own unless one has this name
SCRIPT = """if (location.protocol === "file:") {
  const source = new Blob([%s], {type: "text/javascript"});
  window.Worker = class extends Worker {
    constructor() { super(URL.createObjectURL(source)); }
  };
}
"""


@event_priority(50)  # before the theme looks
def on_config(config: MkDocsConfig) -> None:
    config.extra["polyfills"] = [STAND_IN]


def on_post_build(config: MkDocsConfig) -> None:
    site = Path(config.site_dir)
    (worker,) = site.glob("assets/javascripts/workers/search.*.js")
    source = json.dumps(worker.read_text(encoding="utf-8"))
    (site / STAND_IN).write_text(SCRIPT % source, encoding="utf-8")
