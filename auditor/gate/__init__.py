"""The claim gate: what is done about a reply once it is judged, and holding agents to their promises."""
