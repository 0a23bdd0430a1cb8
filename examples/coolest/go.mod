module example.com/coolest

go 1.26.0
