"""The keyboard labelling screen, for any kind of item and any set of choices."""

from workbench.app.label_screen.component import labelling_screen
from workbench.app.label_screen.records import Answer, Brief, Card, Meter, Option

__all__ = ["Answer", "Brief", "Card", "Meter", "Option", "labelling_screen"]
