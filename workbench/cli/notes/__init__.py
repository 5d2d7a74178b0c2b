"""`workbench note ...`"""
