"""Reading what models send: accept what is unambiguous, and otherwise say exactly what to send."""
