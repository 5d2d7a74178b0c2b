"""The keyboard labelling screen, for any kind of item and any set of choices."""

from workbench.app.label_screen.component import labelling_screen
from workbench.app.label_screen.records import Answer, Instructions, Item, Meter, Option

__all__ = ["Answer", "Instructions", "Item", "Meter", "Option", "labelling_screen"]
