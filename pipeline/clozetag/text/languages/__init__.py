"""All that belongs to a language, as data: a folder for each, and `other` for those without one."""
