"""From records to candidate pairs."""
