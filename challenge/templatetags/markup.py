"""Template tags and filters for links, action buttons and Markdown."""

from typing import cast

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from irmaboard.challenge.core.markdown import (
    build_image_snippet,
    extract_first_paragraph,
    render_html,
)
from irmaboard.challenge.web.context import PageContext

register = template.Library()
register.filter("first_paragraph", extract_first_paragraph)
register.filter("image_snippet", build_image_snippet)


@register.filter(name="markdown")
def render_markdown(text: str, slug: str = "") -> str:
    """Render `text`, in which an image's name refers to an upload of the challenge `slug`."""
    image_url_prefix = f"{reverse('overview', args=[slug])}media/" if slug else ""
    return mark_safe(render_html(text, image_url_prefix))


@register.simple_tag(name="page_url", takes_context=True)
def build_page_url(
    context: template.Context, url_name: str, *arguments: object, **query: object
) -> str:
    """Return the URL of the page `url_name` of the current challenge and phase."""
    return _get_page_context(context).build_url(url_name, *arguments, **query)


@register.simple_tag(name="tab", takes_context=True)
def render_tab(
    context: template.Context, url_name: str, label: str, *related_url_names: str
) -> str:
    """Render a link to `url_name`, marked as current on that page and on `related_url_names`."""
    is_current = context["request"].resolver_match.url_name in (url_name, *related_url_names)
    attribute = mark_safe(' aria-current="page"') if is_current else ""
    return format_html(
        '<a href="{}"{}>{}</a>', _get_page_context(context).build_url(url_name), attribute, label
    )


@register.simple_tag(name="action_link", takes_context=True)
def render_action_link(
    context: template.Context,
    action_name: str,
    label: str,
    css_class: str = "quiet small",
    **query: object,
) -> str:
    """Render a link to the page of an action. `query` prefills its form."""
    url = _get_page_context(context).build_url("action", action_name, **query)
    return format_html('<a class="button {}" href="{}">{}</a>', css_class, url, label)


@register.simple_tag(name="action_button", takes_context=True)
def render_action_button(
    context: template.Context,
    action_name: str,
    label: str,
    css_class: str = "quiet small",
    **fields: object,
) -> str:
    """Render a button that posts `fields` to an action without showing its page first."""
    query = {"phase": fields.pop("phase")} if "phase" in fields else {}
    return format_html(
        '<form class="inline" method="post" action="{}">{}{}'
        '<button class="{}" name="at_once">{}</button></form>',
        _get_page_context(context).build_url("action", action_name, **query),
        CsrfTokenNode().render(context),
        format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items()),
        css_class,
        label,
    )


def _get_page_context(context: template.Context) -> PageContext:
    return cast(PageContext, context["page_context"])
