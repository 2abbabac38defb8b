"""Goes with its last caller."""

TERMINATING = "is being deleted"
COMES_LATER = "comes later in the apply"
