"""`judge tune`: the search for a better version of a judge, on dev alone."""
