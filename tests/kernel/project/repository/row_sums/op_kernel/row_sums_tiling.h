struct RowSumsTiling {
    unsigned rowsDropped;
};
