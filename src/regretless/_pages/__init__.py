"""The page, figures and number formats that all reports share."""
