"""One function a verb: the only place that joins the other packages."""
