package state

const runTables = ``
