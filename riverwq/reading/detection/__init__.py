"""From cells to a plan. Every judgement about a file is made here, from its headers and contents."""
