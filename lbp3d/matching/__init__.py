"""Galleries of people: enrolment, identification and verification."""
