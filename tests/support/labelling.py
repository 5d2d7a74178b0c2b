"""Works the labelling screen, and reads what it wrote."""

from playwright.sync_api import expect

from workbench.store.labelling import labels, modes

PAST_THE_GUARD_MS = 350


def label_log(project, mode):
    with project.read() as db:
        return [labels.as_label(row) for row in db.execute(labels.log_of(modes.named(db, mode)))]


class Screen:
    def __init__(self, page, url):
        self.page = page
        self.item, self.status = page.locator("#item"), page.locator("#status")
        page.goto(url)

    def shown(self):
        """The id of the trace on screen, once a key would count."""
        expect(self.item).to_be_visible()
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.wait_for_timeout(PAST_THE_GUARD_MS)
        return self.item.get_attribute("data-id")

    def press(self, key):
        """Returns the id of the trace that the key was pressed on."""
        shown = self.shown()
        self.page.keyboard.press(key)
        return shown

    def saved(self):
        expect(self.status).to_have_text("All saved")

    def pick(self, picker, option):
        self.page.get_by_role("combobox", name=picker).click()
        self.page.get_by_role("option", name=option, exact=True).click()
