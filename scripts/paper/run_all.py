"""Every table and figure of Pakzad and Analoui (2022), the cheapest first."""

from figure2 import figure2
from figure3 import figure3
from objectives import objectives
from study import main
from table1 import table1
from table2 import table2
from table3 import table3
from table4 import table4
from table5 import table5
from table6 import table6
from table7 import table7
from table8 import table8
from verdicts import verdicts

EXPERIMENTS = table1, figure2, figure3, table2, table4, table3, objectives, table5, table6, table7, table8, verdicts

if __name__ == "__main__":
    main(*EXPERIMENTS)
