"""What a user does to an explorer, in a notebook or a report."""

from playwright.sync_api import expect


def expect_violations(scope, count):
    expect(scope.locator(".nbdiff-explorer")).to_have_attribute("data-violations", str(count))


def box(scope, name):
    return scope.get_by_role("textbox", name=name, exact=True)


def enter(scope, name, text):
    box(scope, name).fill(text)
    box(scope, name).press("Enter")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()


def point(locator, across, down=0.5):
    locator.scroll_into_view_if_needed()
    area = locator.bounding_box()
    return area["x"] + across * area["width"], area["y"] + down * area["height"]


def drag_slider(scope, name, share):
    """Drag from where the handle is to a share of the track; outside 0 to 1 is past its end."""
    row = scope.locator(f".nbdiff-control-{name}")
    handle, track = row.get_by_role("slider"), row.locator(".noUi-base, [type=range]")
    at = handle.evaluate("(handle) => handle.max ? 0.04 + 0.92 * handle.value / handle.max : 0.5")
    drag(row.page, point(handle, at), point(track, share))


def hover(scope, across, down):
    canvas = scope.locator(".nbdiff-canvas")
    canvas.page.mouse.move(*point(canvas, across, down))
    return scope.get_by_role("tooltip")


def colour_at(scope, across, down):
    return scope.locator(".nbdiff-canvas").evaluate(
        "(c, [x, y]) => [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]",
        [across, down],
    )


def open_tab(scope, name):
    scope.get_by_role("tab", name=name).click()
    return scope.get_by_role("tabpanel")


def expect_selected(scope, index):
    expect(scope.locator(".nbdiff-selection b")).to_have_text(str(index))


def expect_count_is(scope, state):
    expect(scope.locator(".nbdiff-explorer")).to_have_attribute("data-count", state)
