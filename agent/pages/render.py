"""Fills a template in. A page carries its own style and script, and its policy lets nothing else load or run."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup

from agent.diagnosis.reasons import label_name
from agent.pages import lines, wording
from agent.pages.plots import chart

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("agent.pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(wording=wording, lines=lines, grid=f"0 0 {chart.WIDTH} {chart.HEIGHT}")
_templates.filters.update(number=wording.number, label=label_name, moment=wording.moment, count="{:,}".format)


def render(template: str, *, script: str | None = None, **values: object) -> bytes:
    style, style_hash = _inline("style.css")
    policy = f"default-src 'none'; base-uri 'none'; form-action 'self'; img-src data:; style-src {style_hash}"
    code = None
    if script:
        code, code_hash = _inline(script)
        policy += f"; script-src {code_hash}; connect-src 'self'"
    page = _templates.get_template(template).render(policy=policy, style=style, script=code, **values)
    return page.encode(errors="replace")  # a file's name need not be valid Unicode


@cache
def _inline(name: str) -> tuple[Markup, str]:
    text = files("agent.pages").joinpath("templates", name).read_text(encoding="utf-8")
    return Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
