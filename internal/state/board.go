package state

const boardTables = ``
