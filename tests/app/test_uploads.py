from copy import deepcopy

from streamlit.proto.Common_pb2 import FileURLs
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

from workbench.app import session


def test_the_copy_that_each_run_gets_of_an_upload_shares_its_bytes(sqlite_project):
    session.serve(sqlite_project)
    content = b"id,answer\n1,Yes\n"
    upload = UploadedFile(UploadedFileRec("file-1", "answers.csv", "text/csv", content), FileURLs())
    copy = deepcopy(upload)
    assert copy.getvalue() is content
    assert (copy, copy.name, copy.size, copy.read()) == (upload, "answers.csv", len(content), content)
    copy.close()
    assert upload.read() == content
