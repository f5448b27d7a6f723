# reapcheck: the library and the command.
