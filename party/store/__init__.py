"""What a site keeps in its folder: settings, data sets, studies, the ledger and the audit log."""
