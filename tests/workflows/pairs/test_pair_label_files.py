import io

import pytest

from tests.support.pairs import better, label_as, outputs
from workbench import WorkbenchError
from workbench.core.users import Role, User
from workbench.workflows.data.intake.staging import Upload
from workbench.workflows.pairs.pair_label_files import pair_labels_as_csv


def test_an_engineer_downloads_and_uploads_labels_but_names_no_file_on_the_server(project, tmp_path):
    project.set_up_comparison({"old": outputs("old", 1), "new": outputs("new", 2)}, better, name="c")
    label_as(project, "Ann", 5)
    engineer, file = project.as_user(User("Eve", Role.ENGINEER)), tmp_path / "labels.csv"
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.export_pair_labels(file)
    assert not file.exists()

    assert project.export_pair_labels(file) == 5
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.import_pair_labels(file)

    upload = Upload([("labels.csv", io.BytesIO(pair_labels_as_csv(engineer, "c")))])
    assert engineer.import_pair_labels(upload.path) == 5
