"""How good a list of features is on rows that its search did not see."""
