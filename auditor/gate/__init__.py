"""The claim gate: it acts on a reply once that is judged, and tracks agents' promises."""
