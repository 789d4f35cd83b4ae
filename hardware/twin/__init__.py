"""A cell simulated by Drake, to rehearse on."""
