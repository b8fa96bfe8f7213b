import { getOrCreate } from "@/lib/collections";
import { type DataSet, storePath } from "@/lib/paths";
import { isRankedAtCurrentPrices, rerankIfRepriced } from "./posting/ranks";
import { Store } from "./store";

/** Opens and migrates a store, and brings it up to this version's list prices. */
export async function openStoreAt(path: string): Promise<Store> {
  const store = await Store.open(path);
  if (!isRankedAtCurrentPrices(store)) await store.write(() => rerankIfRepriced(store));
  return store;
}

const opened = new Map<DataSet, Promise<Store>>();

/** This thread's connection to one of the data folder's stores. */
export function openStore(dataSet: DataSet = "ledger"): Promise<Store> {
  return getOrCreate(opened, dataSet, () =>
    openStoreAt(storePath(dataSet)).catch((error) => {
      opened.delete(dataSet);
      throw error;
    }),
  );
}

export async function closeStores() {
  for (const store of await Promise.allSettled(opened.values())) if (store.status === "fulfilled") store.value.close();
  opened.clear();
}
