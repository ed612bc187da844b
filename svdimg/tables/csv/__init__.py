"""Reading and writing tables as CSV, in the forms that spreadsheets save.

Reading goes from reader.py to parser.py, which finds the table in the text with layout.py and
headers.py, and its numbers with cells.py. Where a file can be read in two ways, nothing is
guessed: the error names the line, and the option that settles it.
"""
