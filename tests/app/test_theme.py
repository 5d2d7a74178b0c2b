import pytest

from workbench.app.server.launcher import streamlit_options
from workbench.core.site import Site


def contrast(*colours):
    """The WCAG 2 ratio."""

    def luminance(colour):
        channels = [byte / 255 for byte in bytes.fromhex(colour[1:])]
        red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_and_controls_have_enough_contrast(theme):
    prefix = f"theme.{theme}."
    options = streamlit_options(Site())
    colours = {name.removeprefix(prefix): value for name, value in options.items() if name.startswith(prefix)}
    inks = ["textColor", "linkColor", *(name for name in colours if name.endswith("TextColor"))]
    for ground in ("backgroundColor", "secondaryBackgroundColor"):
        assert [ink for ink in inks if contrast(colours[ink], colours[ground]) < 4.5] == []
        assert contrast(colours["primaryColor"], colours[ground]) >= 3
    assert contrast("#ffffff", colours["primaryColor"]) >= 4.5  # a primary button's label
