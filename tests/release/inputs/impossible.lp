Minimize
 cost: x + y
Subject To
 odd: 2 x + 2 y = 1
Binary
 x y
End
