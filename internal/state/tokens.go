package state

const tokenTables = ``
