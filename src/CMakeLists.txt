# sandman: the library and the command.
