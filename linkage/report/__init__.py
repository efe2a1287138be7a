"""What a finished run can show."""
