Maximize
 profit: 5 chairs + 4 tables
Subject To
 wood: 6 chairs + 4 tables <= 24
 hours: chairs + 2 tables <= 6
General
 chairs tables
End
